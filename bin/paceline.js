#!/usr/bin/env node
import '../apps/scheduler/dist/main.js';
