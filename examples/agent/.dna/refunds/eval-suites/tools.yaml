apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalSuite
metadata:
  name: tools
spec:
  target:
    type: llm
    model: scripted
    tools:
    - name: find_order
      description: Look an order up.
      parameters: &order
        type: object
        properties: {order: {type: integer}}
        required: [order]
    - name: refund
      description: Pay an order back. This cannot be undone.
      parameters: *order
    mocks:
      find_order: {returns: {status: delivered, total: 40}}
      refund: {returns: done}
