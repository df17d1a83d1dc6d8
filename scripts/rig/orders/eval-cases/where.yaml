apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: where}
spec:
  description: Only the mock knows the city.
  input: Where is order 7?
  mocks:
    find_order: {when: {order: 7}, returns: {city: Utrecht}}
  max_steps: 2
  checks:
  - {type: tool_called, name: find_order, arguments: {order: 7}, times: 1}
  - {type: contains, value: Utrecht}
