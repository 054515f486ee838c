title: Drop by
trigger: signin
condition: "!event.madeUp"
period: weekly
unlockedBy: { resource: season-pass, amount: 1 }
milestones:
  - { name: three, target: 3, free: [{ resource: coins, amount: 25 }], paid: [{ resource: gems, amount: 2 }] }
  - { name: six, target: 6, free: [{ resource: coins, amount: 75 }], paid: [{ resource: gems, amount: 5 }] }
