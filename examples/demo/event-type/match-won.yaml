# The studio's match server posts it, with the match's id as the key.
fields:
  - { name: trophies, min: 0, max: 100 }
  - { name: mode, type: text, optional: true }
