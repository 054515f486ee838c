# Two days for everyone after each treasure week: the fastest lap wins. A thin board is padded with filler rows.
title: Sprint
duration: 48h
gap: 120h
timezone: UTC
next: treasure-week
boards:
  - name: laps
    sort:
      - { field: lapMs, order: asc, min: 20000 }
    filler:
      rows: 20
      bands:
        - { min: 60000, max: 90000, weight: 3 }
        - { min: 90000, max: 180000 }
    rewards:
      - { fromRank: 1, toRank: 10, rewards: [{ resource: gems, amount: 100 }] }
      - { fromRank: 11, toRank: 1000, rewards: [{ resource: coins, amount: 200 }] }
