drylaunch_component(checks)
