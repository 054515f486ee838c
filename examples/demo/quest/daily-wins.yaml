title: Win matches
trigger: match-won
period: daily
milestones:
  - { name: first, target: 1, free: [{ resource: coins, amount: 5 }] }
  - { name: five, target: 5, free: [{ resource: potion, amount: 1 }] }
