"""Users' own jobs: matching terms to a dictionary, and searching documents."""
