name: sample
version: 1
harness: {protocol: 2}
requires: {robot: any}
defaults: {repeats: 1}
tests:
- {all: true}
tasks:
- {id: survival_rate, metric: survival_rate@2}
