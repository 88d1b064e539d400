target_sources(nsgx_urts_objects PRIVATE clock.cpp dispatch.cpp sockets.cpp)
