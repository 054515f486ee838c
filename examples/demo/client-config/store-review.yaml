values:
  shop: { showRedeemCodes: false }
