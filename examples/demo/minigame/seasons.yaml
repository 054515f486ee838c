# Draw cards until you have all four.
type: collect-cards
title: The four seasons
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
price: [{ resource: coins, amount: 5 }]
collectCards:
  cards:
    - { id: spring, weight: 3 }
    - { id: summer, weight: 3 }
    - { id: autumn, weight: 2 }
    - { id: winter, weight: 2 }
  rewards: [{ resource: gems, amount: 40 }]
