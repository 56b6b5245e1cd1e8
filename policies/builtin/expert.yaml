format: 1
name: expert
title: The scripted expert, which reads the true poses
licence: {name: Apache-2.0}
manipulator: expert
