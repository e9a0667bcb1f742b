budget: { monthly_usd: 30000 }
nodes:
  gpu: { provider: sandbox, idle_stop: { after: 15m } }
