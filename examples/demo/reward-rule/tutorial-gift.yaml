# A client can claim any step, so the gift is small and given once.
trigger: tutorial
clientEvents: true
condition: event.step == 5
total: 1
rollout: { experiment: tutorial-gift, variant: gift }
grant: [{ resource: coins, amount: 50 }]
