import '@paceline/store/sqlite-worker';
