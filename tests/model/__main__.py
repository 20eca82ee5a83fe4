import sys

from tests.model.command import main

sys.exit(main())
