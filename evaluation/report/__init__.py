"""Tables, plots and the HTML page, from what the `evaluate` stage found."""
