"""Starting and stopping the services that Unhaze runs on this machine."""
