retention: {transcripts: forever}
