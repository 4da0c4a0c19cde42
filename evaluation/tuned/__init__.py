"""The supervised experiments of Yu & Dredze (2015): their stages, and the scoring of what was trained."""
