format: 1
name: expert
catalogue_rank: 10
title: The scripted expert, which reads the true poses
licence: {name: Apache-2.0}
manipulator: expert
