//! An EDL file's structures and enumerations.

#[doc(hidden)]
#[macro_export]
macro_rules! structure {
    ($name:ident { $($member:ident: $type:ty,)* }) => {
        #[allow(missing_docs, non_camel_case_types, non_snake_case)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name {
            $(pub $member: $type,)*
        }

        impl ::core::default::Default for $name {
            fn default() -> Self {
                <Self as $crate::Value>::BLANK
            }
        }

        // SAFETY: the layout is C's, and each function goes through every member.
        unsafe impl $crate::Value for $name {
            const IS_PLAIN: bool = ::core::mem::size_of::<Self>() == 0 $(+ ::core::mem::size_of::<$type>())*
                $(&& <$type as $crate::Value>::IS_PLAIN)*;
            const BLANK: Self = Self { $($member: <$type as $crate::Value>::BLANK,)* };

            unsafe fn is_valid(bytes: *const Self) -> bool {
                // SAFETY: the caller's promise covers each member.
                unsafe { true $(&& $crate::Value::is_valid(&raw const (*bytes).$member))* }
            }

            unsafe fn store(&self, target: *mut Self) {
                // SAFETY: the caller's promise covers each member.
                unsafe { $($crate::Value::store(&self.$member, &raw mut (*target).$member);)* }
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! enumeration {
    ($name:ident { $($variant:ident = $number:literal,)+ }) => {
        #[allow(missing_docs, non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(i32)]
        pub enum $name {
            $($variant = $number,)+
        }

        // SAFETY: it is an int, as in C, and only its own numbers are accepted.
        unsafe impl $crate::Value for $name {
            const IS_PLAIN: bool = false;
            const BLANK: Self = [$(Self::$variant),+][0];

            unsafe fn is_valid(bytes: *const Self) -> bool {
                // SAFETY: the caller's promise.
                ::core::matches!(unsafe { bytes.cast::<i32>().read() }, $($number)|+)
            }
        }
    };
}
