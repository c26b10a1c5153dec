"""Rules that draft outlines for training, since the collections come with none.

They are told the kind of image and its view, and they fail on many others. The networks learn what the drafts
have in common, on pictures altered far beyond what the rules could handle.
"""
