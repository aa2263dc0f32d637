"""The synthetic samples.

pairs    the spoken demo: pictures and game write the lines, melody and performance plan how
         they are said, and voices and sound make the recordings
teams    the text sample, with its lines in flood and priming
wording, tables    what both share
"""
