// Keeps the folder /saves in the browser's IndexedDB, and fills it from there before main runs.
(Module.preRun ??= []).push(() => {
  FS.mkdir('/saves');
  FS.mount(IDBFS, { autoPersist: true }, '/saves');
  addRunDependency('saves');
  FS.syncfs(true, (error) => {
    // To go on with an empty folder would overwrite the stored saves.
    if (error) abort(`cannot read the saves: ${error}`);
    removeRunDependency('saves');
  });
});
