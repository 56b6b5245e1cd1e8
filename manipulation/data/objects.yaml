# The objects of tasks.yaml. Whatever is grasped is narrow along its y.
block: {parts: [{size_m: [0.04, 0.04, 0.04], rgb: [0.85, 0.15, 0.12]}]}
green_block: {parts: [{size_m: [0.04, 0.04, 0.04], rgb: [0.15, 0.7, 0.25]}]}
blue_block: {parts: [{size_m: [0.04, 0.04, 0.04], rgb: [0.15, 0.3, 0.85]}]}
bar: {parts: [{size_m: [0.09, 0.032, 0.032], rgb: [0.15, 0.3, 0.85]}]}
can: {parts: [{shape: cylinder, size_m: [0.044, 0.044, 0.05], rgb: [0.1, 0.6, 0.75]}]}
sandwich:
  parts:
    - {size_m: [0.07, 0.045, 0.034], rgb: [0.89, 0.8, 0.4]}
    - {size_m: [0.076, 0.043, 0.008], position_m: [0, 0, 0.013], rgb: [0.2, 0.65, 0.15]}
juice:
  mass_kg: 0.2
  parts:
    - {size_m: [0.045, 0.045, 0.055], rgb: [0.89, 0.42, 0.05]}
    - {shape: cylinder, size_m: [0.016, 0.016, 0.006], position_m: [0, 0, 0.055], rgb: [1, 1, 1]}
napkin_box:
  mass_kg: 0.2
  parts:
    - {size_m: [0.09, 0.06, 0.04], rgb: [0.2, 0.45, 0.85]}
    - {size_m: [0.05, 0.012, 0.008], position_m: [0, 0, 0.04], rgb: [1, 1, 1]}
tissue_box:
  mass_kg: 0.3
  parts: [{size_m: [0.14, 0.09, 0.04], rgb: [0.3, 0.72, 0.8]}]
mouse:
  parts:
    - {size_m: [0.085, 0.046, 0.028], rgb: [0.15, 0.15, 0.18]}
    - {size_m: [0.018, 0.008, 0.004], position_m: [0.025, 0, 0.028], rgb: [0.85, 0.2, 0.2]}
glasses_case:
  parts:
    - {size_m: [0.11, 0.042, 0.03], rgb: [0.45, 0.15, 0.6]}
    - {size_m: [0.014, 0.03, 0.002], position_m: [0.04, 0, 0.03], rgb: [0.89, 0.8, 0.3]}
tea_cup: {parts: [{shape: cylinder, size_m: [0.048, 0.048, 0.04], rgb: [0.3, 0.55, 0.89]}]}
tea_pot:
  mass_kg: 0.3
  parts:
    - {shape: cylinder, size_m: [0.075, 0.075, 0.045], rgb: [0.7, 0.12, 0.15]}
    - {size_m: [0.03, 0.014, 0.014], position_m: [0.048, 0, 0.026], rgb: [0.7, 0.12, 0.15]}
    - {shape: cylinder, size_m: [0.02, 0.02, 0.008], position_m: [0, 0, 0.045], rgb: [1, 1, 1]}
cup:
  hollow: true
  mass_kg: 0.15
  parts: [{shape: cylinder, size_m: [0.06, 0.06, 0.05], rgb: [0.2, 0.4, 0.85]}]
muffin:
  parts:
    - {shape: cylinder, size_m: [0.046, 0.046, 0.032], rgb: [0.88, 0.45, 0.65]}
    - {shape: ellipsoid, size_m: [0.046, 0.046, 0.026], position_m: [0, 0, 0.019], rgb: [0.35, 0.18, 0.08]}
potato: {parts: [{shape: ellipsoid, size_m: [0.056, 0.042, 0.034], rgb: [0.88, 0.76, 0.35]}]}
pepper: {parts: [{shape: ellipsoid, size_m: [0.054, 0.042, 0.034], rgb: [0.85, 0.1, 0.08]}]}
kiwi: {parts: [{shape: ellipsoid, size_m: [0.054, 0.042, 0.034], rgb: [0.35, 0.55, 0.1]}]}
lemon: {parts: [{shape: ellipsoid, size_m: [0.058, 0.042, 0.034], rgb: [0.89, 0.87, 0.1]}]}
banana:
  mass_kg: 0.12
  parts:
    - {size_m: [0.05, 0.028, 0.026], rgb: [0.89, 0.82, 0.1]}
    - {size_m: [0.046, 0.024, 0.025], position_m: [0.04, 0.009, 0], yaw_deg: 25, rgb: [0.89, 0.82, 0.1]}
    - {size_m: [0.046, 0.024, 0.025], position_m: [-0.04, 0.009, 0], yaw_deg: -25, rgb: [0.89, 0.82, 0.1]}
toy_car:
  parts:
    - {size_m: [0.07, 0.036, 0.026], rgb: [0.85, 0.12, 0.1]}
    - {size_m: [0.034, 0.03, 0.014], position_m: [-0.006, 0, 0.026], rgb: [0.6, 0.8, 0.89]}
bowl:
  hollow: true
  mass_kg: 0.4
  parts: [{shape: cylinder, size_m: [0.16, 0.16, 0.03], rgb: [0.2, 0.45, 0.8]}]
basket:
  hollow: true
  mass_kg: 0.4
  parts: [{size_m: [0.15, 0.16, 0.035], rgb: [0.2, 0.55, 0.3]}]
plate: {mass_kg: 0.3, parts: [{shape: cylinder, size_m: [0.13, 0.13, 0.008], rgb: [0.85, 0.88, 0.89]}]}
tray: {mass_kg: 0.5, parts: [{size_m: [0.11, 0.32, 0.008], rgb: [0.2, 0.22, 0.28]}]}
container:
  hollow: true
  mass_kg: 0.3
  parts: [{shape: cylinder, size_m: [0.075, 0.075, 0.04], rgb: [0.15, 0.55, 0.5]}]
lid:
  grip_above_m: 0.021
  parts:
    - {shape: cylinder, size_m: [0.095, 0.095, 0.008], rgb: [0.88, 0.35, 0.1]}
    - {shape: cylinder, size_m: [0.03, 0.03, 0.028], position_m: [0, 0, 0.008], rgb: [0.2, 0.2, 0.22]}
utensil:
  grip_above_m: 0.028
  parts:
    - {size_m: [0.028, 0.028, 0.085], rgb: [0.15, 0.3, 0.8]}
    - {size_m: [0.03, 0.008, 0.012], position_m: [0, 0, 0.085], rgb: [0.8, 0.82, 0.85]}
holder:
  hollow: true
  mass_kg: 0.4
  parts: [{shape: cylinder, size_m: [0.075, 0.075, 0.045], rgb: [0.8, 0.2, 0.2]}]

# Marks, which nothing collides with.
target: {solid: false, parts: [{size_m: [0.08, 0.016, 0.016], rgb: [0.1, 0.8, 0.3]}]}
outline: {solid: false, parts: [{size_m: [0.12, 0.055, 0.002], rgb: [0.1, 0.75, 0.3]}]}
red_mark: {solid: false, parts: [{shape: cylinder, size_m: [0.08, 0.08, 0.002], rgb: [0.89, 0.5, 0.48]}]}
green_mark: {solid: false, parts: [{shape: cylinder, size_m: [0.08, 0.08, 0.002], rgb: [0.5, 0.85, 0.55]}]}
blue_mark: {solid: false, parts: [{shape: cylinder, size_m: [0.08, 0.08, 0.002], rgb: [0.5, 0.62, 0.89]}]}
