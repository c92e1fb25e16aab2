# Settings for every agent under this root. Each is optional; the defaults are shown.
# <tenant>/<agent>.yaml overrides them for one agent.

# default_agent: local/main

# reads: []   # agents of the same tenant whose facts are recalled too, such as [shared]

# review: pinned   # which of a model's changes wait for you: those to facts that you pinned, or all

# caps:
#   topic: {soft: 8KiB, hard: 16KiB}     # over soft: warn; over hard: archive older facts
#   agent: {soft: 64KiB, hard: 128KiB}   # all live topic files together
#   fact: 4KiB
#   pinned: 4KiB
#   state: 4KiB

# retention: {transcripts: 90d, history: 90d}   # or "forever"; the archive is always kept

# remote: null   # for `mem sync`, such as "git@example.com:{tenant}/{agent}.git"

# guard:
#   allow_kinds: []   # any of: phone, room, document-id
#   allow: []         # exact values that are not secret
#   deny: []          # regular expressions to refuse as well
