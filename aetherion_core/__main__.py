from aetherion_core.cli import main

main()
