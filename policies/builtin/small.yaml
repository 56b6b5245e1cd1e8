format: 1
name: small
catalogue_rank: 20
title: The pretrained pixel policy that adaptation starts from
licence: {name: Apache-2.0}
manipulator: pixels
network: small.onnx
