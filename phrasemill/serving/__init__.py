"""`phrasemill serve`: an HTTP API and one page, over a model or the current release."""
