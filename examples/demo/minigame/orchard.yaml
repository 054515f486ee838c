# Water a tree three times, an hour apart, and pick its fruit.
type: farm
title: Orchard
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
farm:
  cooldown: 1h
  stages:
    - { name: seed, progress: 0 }
    - { name: sapling, progress: 1 }
    - { name: tree, progress: 3 }
  rewards: [{ resource: gems, amount: 15 }]
