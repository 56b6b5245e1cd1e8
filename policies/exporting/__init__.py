"""Writing a policy for deployment: an ONNX with its wiring, a deploy.yaml and a trace."""
