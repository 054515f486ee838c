values:
  shop: { open: true, showRedeemCodes: true }
  energy: { max: 120, refillSeconds: 360 }
