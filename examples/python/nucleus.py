import roofbeam

for level in roofbeam.shell_model(space="sd", protons=2, neutrons=2, states=5):
    print(f"{level.energy:8.3f} MeV   J = {level.j:.0f}   T = {level.t:.0f}")
