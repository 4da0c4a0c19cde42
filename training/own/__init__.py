"""`own_models`: a composition module from a file of the user's, trained and saved like ours."""
