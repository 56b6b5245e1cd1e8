"""Each module draws one panel from the workspace, and changes the workspace when it is used."""
