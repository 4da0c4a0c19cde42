"""The process that we run in: its environment, devices, compiled code and progress bars."""
