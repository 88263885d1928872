#!/usr/bin/env python3
from active_tactile.cli.main import main

raise SystemExit(main())
