"""The recommender itself: arrays in, arrays out."""
