"""The compiled CPU steps. The tests hold each one to its module's autograd gradient."""
