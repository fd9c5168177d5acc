import sys

from scenepool.cli import main

sys.exit(main())
