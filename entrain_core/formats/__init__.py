"""Reading users' files into a corpus, and writing a corpus for other programs.

``reading.read_sources`` runs these steps, and records each guess in an ``ImportReport``:

1. Find the files and unpack zips: ``files``, ``archives``.
2. Parse each file, with one module per format: ``opening``.
   - Into ``rows``: ``textgrid`` and ``elan`` (through ``tiers``), ``exmaralda``, ``chat``,
     ``captions``, ``scripts``, ``message_logs``, ``chat_exports``, ``recognizers``,
     ``transcriber_apps``, ``corpus_lines``, ``nist``, ``nxt``, ``json_files``.
   - Into ``sheets``: ``delimited``, ``published_tables``, ``workbooks``, ``frames``,
     ``json_files``. ``table_rows`` turns the transcripts among them into rows, with
     ``column_roles``, ``times`` and ``values``.
3. Assign the rows to conversations and speakers: ``conversations``.
4. Assemble utterances, words and labels: ``utterances``, ``quotes``; from sound, ``untranscribed``.
5. Match the recordings: ``recordings``.
6. Add conditions and outcomes: ``metadata``, ``metadata_keys``.
7. Ask about a result that makes little sense: ``sense``.
"""
