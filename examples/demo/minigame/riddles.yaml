# One round a day, of three questions in a minute.
type: quiz
title: Riddles
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
perDay: 1
quiz:
  bank: riddles
  questions: 3
  timeLimit: 1m
  prizes:
    - { score: 2, rewards: [{ resource: gems, amount: 3 }] }
    - { score: 3, rewards: [{ resource: gems, amount: 10 }] }
