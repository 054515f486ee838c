# A cycle of seven days, which a missed day starts again.
trigger: signin
grant:
  - resource: coins
    formula: "[20, 20, 30, 30, 40, 50, 100][(event.streak - 1) % 7]"
