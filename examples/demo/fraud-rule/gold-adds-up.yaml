equations:
  - gold == goldEarned - goldSpent
