// Lets getenv see the settings of the tests, which are in node's environment.
(Module.preRun ??= []).push(() => {
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith('VFS_TEST_')) ENV[name] = value;
  }
});

// A test ends without going back to the event loop, so Emscripten hears from its workers too late.
Module.printErr = (line) => {
  if (!/from terminated worker|after runtime exited/.test(line)) console.error(line);
};
