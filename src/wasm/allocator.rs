//! Grows wasm memory in proportion to its size.
//!
//! Allocators grow it a page at a time, and V8 answers each step with a full garbage collection once
//! the memory is large, which made large inputs take quadratic time.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::memory_size;

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

const PAGE: usize = 1 << 16;

/// talc is smaller and quicker than the default, and compiling a policy is mostly allocation.
struct Proportional(WasmDynamicTalc);

#[global_allocator]
static ALLOCATOR: Proportional = Proportional(new_wasm_dynamic_allocator());

impl Proportional {
    fn with_headroom(&self, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        let pages = memory_size::<0>();
        let pointer = allocate();
        if memory_size::<0>() != pages {
            self.make_room(pages / 4 + 1);
        }
        pointer
    }

    #[cold]
    fn make_room(&self, pages: usize) {
        let Ok(layout) = Layout::array::<u8>(pages * PAGE) else { return };
        // SAFETY: the layout is not empty, and the block is freed once, with that same layout.
        unsafe {
            let room = self.0.alloc(layout);
            if !room.is_null() {
                self.0.dealloc(room, layout);
            }
        }
    }
}

// SAFETY: each call goes to talc with its arguments unchanged, and returns what talc returned.
unsafe impl GlobalAlloc for Proportional {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.with_headroom(|| unsafe { self.0.alloc(layout) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.with_headroom(|| unsafe { self.0.realloc(pointer, layout, size) })
    }
}
