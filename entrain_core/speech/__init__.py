"""Audio: reading it, measuring it, and finding its words.

audio          slices of recordings, and their levels
pitch          Praat's F0 and intensity, and resynthesis
crosstalk      where a partner's voice leaks into a speaker's microphone
microphones    which channel is whose, and who speaks when
alignment      word times, from ``spelling`` and ``ctc``
transcription  text, by Whisper
completion     running both on a corpus; ``word_times`` stores the results, ``status`` reports
pretrained     downloading and loading the models
"""
