"""Audio: reading it, measuring it, and finding its words.

audio          slices of recordings, and their levels
pitch          F0 tracking and resynthesis
microphones    which channel is whose, and who speaks when
alignment      word times, from ``spelling`` and ``ctc``
transcription  text, by Whisper
pretrained     downloading and loading the models
"""
