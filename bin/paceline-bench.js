#!/usr/bin/env node
import '../bench/dist/main.js';
