format: 1
name: small
title: The pretrained pixel policy that adaptation starts from
licence: {name: Apache-2.0}
manipulator: pixels
network: small.onnx
