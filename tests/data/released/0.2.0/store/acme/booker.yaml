retention: {transcripts: forever}
reads: [shared]
