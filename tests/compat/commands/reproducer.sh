#!/bin/sh
pipe-clif --target=x86_64 --pipeline reproducer.pipeline:x86_64 --set=opt=O2 reproducer.clif "$@"
